"""DCE-CC with weights on ranks against weights on members, under configs/li.yaml."""

from checks.tools import run_config, shipped_config
from dce_bench.stats.across import wilcoxon

RANKS, MEMBERS = "dce-cc(weights_on=ranks)", "dce-cc(weights_on=members)"


def main():
    methods = [{"method": "dce-cc", "weights_on": ["ranks", "members"]}]
    config = shipped_config("li") | {"methods": methods, "analyses": [], "report": {}}
    for pool, c in run_config(config).items():
        sizes = c.results.scores(pool, "members").mean(axis=(0, 2))
        print(
            f"{pool}: error {100 * c.mean(RANKS):.2f}% on ranks, {100 * c.mean(MEMBERS):.2f}% on "
            f"members; W/T/L {c.record_text(RANKS, MEMBERS)}, Wilcoxon p = "
            f"{wilcoxon(c.ranked_merit[0] - c.ranked_merit[1]):.2f}; mean K {sizes[0]:.1f} and "
            f"{sizes[1]:.1f}"
        )


if __name__ == "__main__":
    main()
