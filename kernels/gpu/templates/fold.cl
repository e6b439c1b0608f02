// Reduces one value from each work-item of a team. Barriers are costly, so there are at most two
// rounds, of up to 16 values each.
TYPE NAME(local ulong* shared, TYPE mine) {
  local TYPE* team = (local TYPE*)shared + get_local_id(0) / TEAM * TEAM;
  const int lane = get_local_id(0) % TEAM;
  team[lane] = mine;
  barrier(CLK_LOCAL_MEM_FENCE);
#if TEAM > 16
  if (lane < 16) {
    for (int i = 16; i < TEAM; i += 16) mine = COMBINE(mine, team[lane + i]);
    team[lane] = mine;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  TYPE total = team[0];
  for (int i = 1; i < min(TEAM, 16); ++i) total = COMBINE(total, team[i]);
  barrier(CLK_LOCAL_MEM_FENCE);
  return total;
}
