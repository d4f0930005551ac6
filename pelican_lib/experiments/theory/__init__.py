"""Check the bound on in-context loss, its caveats, and a Calcutec model against it."""
