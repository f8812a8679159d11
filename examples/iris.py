"""Iris three ways, on one 80/20 split: an entropy tree, the 4-10-3 network and an RBF SVM."""

import numpy as np
from sklearn.model_selection import train_test_split

import tercet

table = tercet.read_table("iris")
features, species = table[:, :-1], table[:, -1].to_numpy()
train, test = train_test_split(np.arange(len(table)), train_size=0.8, random_state=1)

classifiers = {
    "Entropy tree": tercet.ID3Classifier(),
    "4-10-3 network": tercet.BPNNClassifier(
        hidden_layer_sizes=(10,),
        activation="tanh",
        output="sigmoid",
        solver="gd",
        learning_rate_init=0.4,
        max_iter=5000,
        alpha=0,
        init=0.01,
        verbose=500,
    ),
    "RBF SVM": tercet.SVMClassifier(C=2, gamma=10, scale=False),
}
for name, classifier in classifiers.items():
    predicted = classifier.fit(features[train], species[train]).predict(features[test])
    wrong = predicted != species[test]
    print(f"{name}: {(~wrong).sum()} of {len(test)} right")
    for row, said in zip(test[wrong].tolist(), predicted[wrong], strict=True):
        print(f"  row {row + 1} {features.row(row)} is {species[row]}, not {said}")
