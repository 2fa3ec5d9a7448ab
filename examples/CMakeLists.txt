heed_add_programs(examples example_ heed::tasks)
