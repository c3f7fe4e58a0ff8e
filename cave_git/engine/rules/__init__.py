"""Rules (§24), actions (§25) and automations (§29): knowledge that says what else to append."""
