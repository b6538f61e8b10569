"""From files and frames to sheets: cells under a header, with the place that each row came from."""
