"""Networks, and models that are invariant by construction."""
