"""Per agent: where its logs are, what its records mean and how its hooks speak."""
