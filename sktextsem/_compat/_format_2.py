"""Migrations of pickled states, fitted or not, from format 2 to format 3."""

import sys
from typing import Any

import numpy as np

from sktextsem._core.groups import theme_shares
from sktextsem._core.privacy import no_rare_terms


def _robust_pca(state: dict[str, Any]) -> None:
    if "components_" in state:
        state.update(weighting_=state["weighting"], row_norm_=state["row_norm"])


def _svm(state: dict[str, Any]) -> None:
    if state.pop("_has_default_loss", False):
        state["loss"] = "auto"


def _deep_feature_clusterer(state: dict[str, Any]) -> None:
    # 8 was the default, and was ignored if the user passed a clusterer.
    was_default = np.array_equal(state["n_clusters"], 8)
    if was_default and not isinstance(state["clusterer"], str):
        state["n_clusters"] = None


def _network_encoder(state: dict[str, Any]) -> None:
    if "n_features_out_" in state:
        state["_normalizes_typography"] = state.pop("_reads_plain_text")


def _pretrained_encoder(state: dict[str, Any]) -> None:
    _network_encoder(state)
    if "n_features_out_" in state:
        recipe = state["_recorded_recipe"]  # None if it was fitted by release 0.1
        state["_recorded_recipe"] = (recipe or {}) | {
            "strips_spaces": True,
            "keeps_unknown_tokens": True,
            "rounds_frequencies": True,
            "may_be_incomplete": recipe is None,
        }


def _distilled_encoder(state: dict[str, Any]) -> None:
    if "n_features_out_" in state:
        state["_sqrt_idf"] = state.pop("_rarity")
        state["_start_boost"] = state.pop("_lead")
        state["_scales"] = state.pop("_steps")


def _rename_phrase_keys(phrases: dict[str, Any]) -> dict[str, Any]:
    renamed = {
        "stems": "word_stems",
        "means": "is_content_word",
        "halves": "word_lengths",
        "tokens": "phrase_words",
        "keys": "phrase_hashes",
        "wholeness": "completeness",
        "holds": "occurrences",
        "text_keys": "text_hashes",
    }
    return {renamed.get(key, key): value for key, value in phrases.items()}


def _index_params(geometry: dict[str, Any]) -> dict[str, Any]:
    params = geometry | {"tfidf_weight": 0.15}
    params["n_density_neighbors"] = params.pop("n_close")
    return params


def _graph_clustering(state: dict[str, Any]) -> None:
    if "labels_" in state:
        labels = state.pop("_landmark_labels")
        state["_state"] = {
            "features": state.pop("_landmarks"),
            "labels": labels,
            "vote_weights": np.ones(len(labels), np.float32),
            "index_params": _index_params(state.pop("_geometry")),
            "threshold": state.pop("_threshold"),
        }


def _theme_model(state: dict[str, Any]) -> None:
    state["unit"] = "text"
    if "labels_" not in state:
        state["cleaner"] = "auto"
        return
    state.update(cleaner=None, cleaner_=None)
    pile, sorting = state.pop("_pile"), state.pop("_sorting")
    labels, phrases = sorting["labels"], _rename_phrase_keys(state.pop("_phrases"))
    was_read = phrases["occurrences"].getnnz(axis=1) > 0
    phrases["text_hashes"] = phrases["text_hashes"] * was_read
    state["_state"] = {
        "corpus": {
            "rules": {
                "unit": "text",
                "skips_non_answers": False,
                "max_characters": sys.maxsize,
            },
            "documents": {
                "digests": np.append(pile["digests"], np.uint64(0))[pile["rows"]],
                "passage_documents": np.arange(len(pile["rows"])),
                "passage_rows": pile["rows"],
            },
            "digests": pile["digests"],
            "templates": np.zeros_like(pile["digests"]),
            "embeddings": pile["features"],
            "removed_axes": pile["features"][:0].copy(),
            "axis_coordinates": pile["features"][:, :0].copy(),
            "counts": pile["counts"],
            "vocabulary": pile["vocabulary"],
            "idf": pile["rarity"],
            "hides_rare_terms": state["vectorizer"] is None,
            "rare_terms": no_rare_terms(),
        },
        "phrases": phrases | {"rare_terms": no_rare_terms()},
        "labels": labels,
        "parent_of": sorting["parent_of"],
        "themes": {
            "names": sorting["names"],
            "given": sorting["named"],
            "next_id": sorting["next_theme"],
        },
        "parents": {
            "names": sorting["parent_names"],
            "given": sorting["named_parents"],
            "next_id": sorting["next_parent"],
        },
        "is_fixed": labels >= 0,
        "is_founder": np.zeros(len(labels), bool),
        "indexed_rows": sorting["landmarks"],
        "vote_weights": np.ones(len(labels), np.float32),
        "index_params": _index_params(sorting["geometry"]),
        "threshold": sorting["threshold"],
        "given_labels": None,
        "opinions": {
            "tone": {"weights": np.zeros(0), "intercept": 0.0},
            "verdicts": np.zeros((0, 0)),
            "verdict_terms": np.zeros(0, int),
        },
    }
    for name in "themes_", "parents_":
        shares = theme_shares(state[name]["size"].to_numpy(), pile["rows"] < 0)
        state[name] = state[name].assign(share=shares)


MIGRATIONS = {
    "DeepFeatureClusterer": _deep_feature_clusterer,
    "DistilledEncoder": _distilled_encoder,
    "ElmoEncoder": _network_encoder,
    "GraphClustering": _graph_clustering,
    "InferSentEncoder": _network_encoder,
    "OvAMarginSVM": _svm,
    "PretrainedEncoder": _pretrained_encoder,
    "RobustPCA": _robust_pca,
    "ThemeModel": _theme_model,
}
