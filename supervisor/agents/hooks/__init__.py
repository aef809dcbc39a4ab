"""What the agents' hooks share: the dialect, the settings files and installing."""
