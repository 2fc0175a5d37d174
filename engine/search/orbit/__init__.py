"""The orbit model: one network from which every hypothesis is read off."""
