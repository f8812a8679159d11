"""Which contact lenses suit a patient? An ID3 tree, saved and used again."""

import tercet

table = tercet.read_table("lenses")
tree = tercet.ID3Classifier().fit(table.drop("class"), table["class"])
tree.model_.save("lenses.tercet")

model = tercet.load("lenses.tercet")
print(model.to_text())
patient = {"age": "pre", "prescript": "hyper", "astigmatic": "no", "tearRate": "normal"}
print("Advice:", model.predict([patient])[0])
