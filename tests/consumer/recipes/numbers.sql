{% for number in range(50) %}
    select {{ number }} as n {{ 'union all' if not loop.last }}
{% endfor %}
