"""Tables with roles for their columns: the catalog, a user's file, the UCI download."""
