"""Tune a fusion on one half of LINDAHL, and test it on the other."""

from sklearn.model_selection import GridSearchCV

from skfold.datasets import fetch_lindahl
from skfold.model_selection import SuperfamilyKFold
from skfold.recipes import make_sequence_dfg

data = fetch_lindahl()
train, test = data.cv[0]

grid = {"top__similarity__vectorizer__n": [1, 2], "alignment__temperature": [None, 0.5]}
search = GridSearchCV(make_sequence_dfg(), grid, cv=SuperfamilyKFold())
search.fit(data.data[train], data.target[train])

print(search.best_params_)
print(f"Top-1 on unseen superfamilies: {search.score(data.data[test], data.target[test]):.1%}")
