"""Is it a fish? The smallest ID3 tree there is."""

import tercet

table = tercet.read_table("fish")
tree = tercet.ID3Classifier().fit(table.drop("fish"), table["fish"])

print(tree.model_.to_dict())
for animal in ([1, 0], [1, 1]):
    print(animal, "->", tree.predict([animal])[0])
