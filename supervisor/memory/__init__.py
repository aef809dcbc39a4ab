"""The error memory: learning fixes, recalling them and guarding them."""
