"""The commands of `asymmetry`, each imported only when it is called."""
