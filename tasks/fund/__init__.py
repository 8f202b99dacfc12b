"""Paper funds: a manager, an account and a market, run day by day."""
