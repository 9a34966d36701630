"""Help a person through a pile of mail: group it into campaigns, or ask about the least certain."""
