"""Races dataprep against its peers. Run it with `cargo xtask bench`."""
