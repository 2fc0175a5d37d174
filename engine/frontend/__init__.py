"""All of the engine that the window may import. It is not public: programs use `asymmetry.engine.api`."""
