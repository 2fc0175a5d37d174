"""The orbit model: one network from which every class is read off."""
