"""The five learners as scikit-learn estimators."""
