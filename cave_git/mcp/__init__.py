"""The knowledge as tools for agents, over the Model Context Protocol. Needs the `mcp` extra."""
