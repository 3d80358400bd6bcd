def is_main_content(survey, candidate):
    return len(candidate.heads) >= 3
