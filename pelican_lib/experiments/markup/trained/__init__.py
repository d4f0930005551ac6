"""Train small models on short sums or commands in each variant, and test them on long ones."""
