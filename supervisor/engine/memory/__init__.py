"""Learning fixes, recalling them and guarding them."""
