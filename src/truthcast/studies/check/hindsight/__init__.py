"""What could each forecaster in a real contest have gained? Their forecasts are taken as their beliefs."""
