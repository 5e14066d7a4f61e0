$(call fixture,recording/drivers.c,gcc-O2-shared)
