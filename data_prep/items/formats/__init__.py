"""A file for each format of test items. `reading.FORMATS` lists them."""
