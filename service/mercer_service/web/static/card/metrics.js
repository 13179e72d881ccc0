// The names and the display of scores.

import { number, percent } from "../shared/format.js";

const decimals = (value) => value.toFixed(3);

/** In order of prominence. */
export const METRICS = {
  accuracy: { name: "accuracy", show: percent },
  r2: { name: "R²", show: decimals },
  outlier_fraction: { name: "outliers", show: percent },
  balanced_accuracy: { name: "balanced accuracy", show: percent },
  f1: { name: "F1", show: decimals },
  roc_auc: { name: "ROC AUC", show: decimals },
  log_loss: { name: "log loss", show: decimals, isLoss: true },
  rmse: { name: "RMSE", show: number, isLoss: true },
  mae: { name: "MAE", show: number, isLoss: true },
};

/** Those of `METRICS` that a card has, each with its `train` and `cv` score as text. */
export function scoresOf({ metrics }) {
  return Object.entries(METRICS)
    .filter(([key]) => key in metrics.train || key in (metrics.cv ?? {}))
    .map(([key, { name, show }]) => {
      const [train, cv] = [metrics.train[key], metrics.cv?.[key]].map((value) =>
        value == null ? null : show(value),
      );
      return { name, train, cv };
    });
}

export function headline(card) {
  const [score] = scoresOf(card);
  if (!score) return "";
  return score.cv ? `${score.cv} held-out ${score.name}` : `${score.train} training ${score.name}`;
}
