"""Forecast hubs in the hubverse's layout, such as the CDC's and the ECDC's."""
