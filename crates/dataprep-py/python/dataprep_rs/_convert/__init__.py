"""Reads other libraries' transforms as the settings of a `Transform`, without importing them.

Whatever has no exact equivalent is an error.
"""
