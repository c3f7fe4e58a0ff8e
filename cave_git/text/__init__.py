"""Turns rows and edges into text with `;@` id lines, and back, with no database involved."""
