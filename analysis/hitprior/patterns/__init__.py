"""What stands out in a screen: families of compounds, and single assays."""
