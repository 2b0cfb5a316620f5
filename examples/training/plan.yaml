# Six drives on each map. Add maps of your own, so that one of them can be held out.
maps: [town]
kits: kit.yaml
seeds: {low: 1, high: 6}
duration: 20
starts: random
npcs: 120
time_of_day: {low: 8, high: 16}
