"""The roles that a column can have."""

from enum import StrEnum


class Role(StrEnum):
    """What a column holds. The roles from AREA on may be given to several fields."""

    ID = "id"
    HOUSEHOLD = "household"
    CLUSTER = "cluster"
    FULL_NAME = "full_name"
    FIRST_NAME = "first_name"
    MIDDLE_NAME = "middle_name"
    LAST_NAME = "last_name"
    SUFFIX = "suffix"
    PARTICLE = "particle"
    SECOND_SURNAME = "second_surname"
    BIRTH_NAME = "birth_name"
    OTHER_LAST_NAME = "other_last_name"
    OTHER_FIRST_NAME = "other_first_name"
    OTHER_FULL_NAME = "other_full_name"
    SEX = "sex"
    AGE = "age"
    BIRTH_DATE = "birth_date"
    BIRTH_YEAR = "birth_year"
    BIRTH_MONTH = "birth_month"
    BIRTH_DAY = "birth_day"
    RELATIONSHIP = "relationship"
    MARITAL_STATUS = "marital_status"
    ADDRESS = "address"
    HOUSE_NUMBER = "house_number"
    STREET = "street"
    UNIT = "unit"
    POSTCODE = "postcode"
    PHONE = "phone"
    OTHER_ADDRESS = "other_address"
    OTHER_POSTCODE = "other_postcode"
    OTHER_PHONE = "other_phone"
    WEIGHT = "weight"
    MOVER_STATUS = "mover_status"
    AREA = "area"
    IDENTIFIER = "identifier"
    CATEGORY = "category"
    TEXT = "text"


FURTHER_NAME_ROLES = (
    *(Role.PARTICLE, Role.SECOND_SURNAME, Role.BIRTH_NAME),
    *(Role.OTHER_LAST_NAME, Role.OTHER_FIRST_NAME, Role.OTHER_FULL_NAME),
)
FURTHER_ROLES = (*FURTHER_NAME_ROLES, Role.OTHER_ADDRESS, Role.OTHER_POSTCODE, Role.OTHER_PHONE)
"""Columns that add to another field of their own file, and need no like in the other file."""
KEY_ROLES = (Role.ID, Role.HOUSEHOLD, Role.CLUSTER)
"""The roles that may be made of several columns."""
DESIGN_ROLES = (Role.WEIGHT, Role.MOVER_STATUS)
"""What the survey's design says of a record. Estimates use it, and it is never compared."""
