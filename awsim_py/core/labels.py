"""The semantic classes. Their numbers are stored in recordings, so they never change."""

from enum import IntEnum

NO_INSTANCE = 0
"""The instance id of the static world and of the ego. Actor ids start at 1."""


class Label(IntEnum):
    SKY = 0
    ROAD = 1
    MARKING = 2
    PAVEMENT = 3
    TERRAIN = 4
    BUILDING = 5
    VEGETATION = 6
    POLE = 7
    SIGN = 8
    TRAFFIC_LIGHT = 9
    BARRIER = 10
    BRIDGE = 11
    STRUCTURE = 12
    CAR = 13
    TRUCK = 14
    BUS = 15
    CART = 16
    PEDESTRIAN = 17
    OBSTACLE = 18
    EGO = 19
    WEATHER = 20
    BICYCLE = 21
    MOTORCYCLE = 22
    CYCLIST = 23
    MOTORCYCLIST = 24
