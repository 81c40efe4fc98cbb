"""What each update trains on, as a function of the seed and its number, and the DataModule."""
