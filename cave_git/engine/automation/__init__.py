"""Actions and automations: named writes, and the triggers that run them."""
