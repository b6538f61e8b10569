team_abbr: hub
model_abbr: ensemble
ensemble_of_hub_models: true
