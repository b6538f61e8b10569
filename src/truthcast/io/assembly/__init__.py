"""The second step of reading: strictly by a layout, from sheets to a panel."""
