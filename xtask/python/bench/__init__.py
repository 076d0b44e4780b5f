"""Benchmarks of dataprep against its peers. Run them with `cargo xtask bench`."""

import os
import tempfile

# Some peers check for updates, install packages or send telemetry unless these are set before they
# are imported.
os.environ.update(
    ALBUMENTATIONS_OFFLINE="1",
    HF_HUB_OFFLINE="1",
    NO_ALBUMENTATIONS_UPDATE="1",
    YOLO_AUTOINSTALL="false",
    YOLO_CONFIG_DIR=tempfile.gettempdir(),
    YOLO_OFFLINE="true",
    YOLO_VERBOSE="false",
)
