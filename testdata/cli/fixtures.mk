$(call fixture,cli/shop.c,gcc-O2-nopie,,-fcf-protection=none)
$(call fixture,cli/explain.c,gcc-O2-shared)
