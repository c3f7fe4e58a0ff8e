"""Derives conclusions from rules, and reads the declarations of rules, actions and automations."""
