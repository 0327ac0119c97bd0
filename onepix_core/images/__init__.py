"""Reading, fitting and writing images and data sets."""
