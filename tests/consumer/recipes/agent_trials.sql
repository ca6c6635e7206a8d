-- Tasks 0 and 1 are always solved, task 2 in three of four trials, and task 3 never.
select tasks.n as task_id, trials.n as trial, case when tasks.n < 2 or (tasks.n = 2 and trials.n < 3) then 1 else 0 end as reward
from {{ ref('numbers') }} as tasks
cross join {{ ref('numbers') }} as trials
where tasks.n < 4 and trials.n < 4
