"""Work that spans several features: periodic upkeep, purges, restores and enabling tools."""
