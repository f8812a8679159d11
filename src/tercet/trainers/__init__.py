"""The five learners' parameters, and the way from a `TrainingSet` to a `Model`.

The scikit-learn classes in `estimators` extend these. They stand apart because importing
scikit-learn takes longer than comparing all five learners on a small table.
"""
