"""Find the heads of a Calcutec model that match a query to a demonstration, and ablate them."""
