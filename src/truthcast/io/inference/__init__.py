"""The first step of reading: from headers and values to one layout. Nothing after it guesses a column's role."""
