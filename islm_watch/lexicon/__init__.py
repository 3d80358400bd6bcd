"""Every word list. They feed features and names, and veto nothing by themselves."""
